"""A ticket router with routes of its own, on the core of `wltls serve`. `examples/serve` starts it."""

import argparse
import contextlib
import json
import sys
from collections.abc import AsyncIterator
from pathlib import Path

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.encoders import jsonable_encoder
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from river import feature_extraction

from wltls_stream import WLTLSClassifier
from wltls_stream._server.ids import new_id
from wltls_stream._server.keeper import Policy
from wltls_stream._server.log import Change, InDoubt, Refused, Unavailable
from wltls_stream._server.opening import writing
from wltls_stream._storage.file_lock import locked

words = feature_extraction.BagOfWords().transform_one  # It has no state, so the model file is all there is to keep.


class Ticket(BaseModel):
    text: str = Field(max_length=100_000)


class Correction(Ticket):
    label: str = Field(min_length=1, max_length=200)


def new_model() -> WLTLSClassifier:
    return WLTLSClassifier(idf=True, max_size=512, seed=0)


def take_in_journal(journal: Path, path: Path) -> None:
    """An older folder has its latest corrections in a journal, each with the model's count of examples."""
    lines = [line for line in journal.read_bytes().splitlines(True) if line.endswith(b"\n")]  # The last may be torn.
    if lines:
        model = WLTLSClassifier.load(path) if path.exists() else new_model()
        for number, text, label in map(json.loads, lines):
            if number > model.stats()["examples"]:
                model.learn_one(words(text), label)
        model.save(path)
    journal.unlink()


class Router:
    def __init__(self, folder: Path, checkpoint_every: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path, policy = folder / "model.wltls", Policy(snapshot_every=checkpoint_every, is_punctual=True)
        with contextlib.ExitStack() as stack:
            stack.enter_context(locked(self.path))
            if (folder / "journal.jsonl").exists():
                take_in_journal(folder / "journal.jsonl", self.path)
            self.writer = stack.enter_context(writing(self.path, None, new_model, policy, print))
            self.close = stack.pop_all().close

    @property
    def model(self) -> WLTLSClassifier:
        return self.writer.replica.served.model

    def correct(self, text: str, label: str) -> int:
        receipt = self.writer.submit(Change("learn", [new_id()], [{"x": words(text), "y": label}])).result()
        return receipt.details.get("examples") or self.model.stats()["examples"]


def make_app(router: Router) -> FastAPI:
    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        router.close()

    app = FastAPI(title="Ticket router", lifespan=lifespan)

    @app.exception_handler(RequestValidationError)
    def refuse(_: Request, error: RequestValidationError) -> Response:
        faults = [{key: value for key, value in fault.items() if key != "input"} for fault in error.errors()]
        return Response(json.dumps({"detail": jsonable_encoder(faults)}), 422, media_type="application/json")

    @app.post("/predict")
    def predict(ticket: Ticket) -> list[dict]:
        best = router.model.predict_proba_one(words(ticket.text), top_k=5)
        return [{"label": label, "probability": probability} for label, probability in best.items()]

    @app.post("/correct")
    def correct(correction: Correction) -> dict:
        try:
            return {"examples": router.correct(correction.text, correction.label)}
        except (Refused, Unavailable) as error:
            raise HTTPException({Refused: 422, InDoubt: 504}.get(type(error), 503), str(error)) from None

    @app.get("/stats")
    def stats() -> dict:
        return router.model.stats()

    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A ticket router on localhost.")
    parser.add_argument("--folder", type=Path, default=Path("router-state"), help="where the model and its log live")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--checkpoint-every", type=int, default=1000, metavar="CORRECTIONS")
    arguments = parser.parse_args()
    try:
        router = Router(arguments.folder, arguments.checkpoint_every)
    except (OSError, ValueError) as error:
        sys.exit(f"Error: {error}")
    uvicorn.run(make_app(router), host="127.0.0.1", port=arguments.port)
