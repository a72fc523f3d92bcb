"""A ticket router that predicts, takes corrections, checkpoints and resumes. `examples/serve` starts it.

A correction is written to a journal before it is acknowledged, so even `kill -9` loses none. The model counts its
examples, and that count says which of the journal's lines a checkpoint already holds.
"""

import argparse
import contextlib
import json
import os
import threading
from collections.abc import AsyncIterator
from pathlib import Path

import uvicorn
from fastapi import FastAPI, HTTPException
from pydantic import BaseModel, Field
from river import feature_extraction

from wltls_stream import WLTLSClassifier

words = feature_extraction.BagOfWords().transform_one  # It has no state, so the model file is all there is to keep.


class Ticket(BaseModel):
    text: str = Field(max_length=100_000)


class Correction(Ticket):
    label: str = Field(min_length=1, max_length=200)


class Router:
    def __init__(self, folder: Path, checkpoint_every: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path, self.checkpoint_every = folder / "model.wltls", checkpoint_every
        self.model = (
            WLTLSClassifier.load(self.path) if self.path.exists() else WLTLSClassifier(idf=True, max_size=512, seed=0)
        )
        self.in_order = threading.Lock()  # The model has its own lock; this one keeps the journal in its order.
        self.journal = (folder / "journal.jsonl").open("a+b")
        self.journal.seek(0)
        for line in self.journal:
            if line.endswith(b"\n"):  # A torn last line was never acknowledged.
                number, text, label = json.loads(line)
                if number > self.model.stats()["examples"]:
                    self.model.learn_one(words(text), label)
        self.checkpoint()

    def correct(self, text: str, label: str) -> int:
        with self.in_order:
            self.model.learn_one(words(text), label)
            number = self.model.stats()["examples"]
            self.journal.write(json.dumps([number, text, label]).encode() + b"\n")
            self.journal.flush()
            os.fsync(self.journal.fileno())
            if number % self.checkpoint_every == 0:
                self.checkpoint()
            return number

    def checkpoint(self) -> None:
        self.model.save(self.path)
        self.journal.truncate(0)


def make_app(router: Router) -> FastAPI:
    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        with router.in_order:
            router.checkpoint()

    app = FastAPI(title="Ticket router", lifespan=lifespan)

    @app.post("/predict")
    def predict(ticket: Ticket) -> list[dict]:
        best = router.model.predict_proba_one(words(ticket.text), top_k=5)
        return [{"label": label, "probability": probability} for label, probability in best.items()]

    @app.post("/correct")
    def correct(correction: Correction) -> dict:
        try:
            return {"examples": router.correct(correction.text, correction.label)}
        except ValueError as error:
            raise HTTPException(422, str(error)) from None

    @app.get("/stats")
    def stats() -> dict:
        return router.model.stats()

    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A ticket router on localhost.")
    parser.add_argument("--folder", type=Path, default=Path("router-state"), help="where the model and journal live")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--checkpoint-every", type=int, default=1000, metavar="CORRECTIONS")
    arguments = parser.parse_args()
    uvicorn.run(make_app(Router(arguments.folder, arguments.checkpoint_every)), host="127.0.0.1", port=arguments.port)
