"""The HTTP server. Its model is a function of an append-only log, so a restart or another replica rebuilds it exactly.

`app` finds a request's route in `api`, `auth` admits it, and `routes` or `review` parses it with `schemas`.
A prediction goes straight to `model_adapter`.
A change goes through `group_commit` to the one `writer` thread, which validates it and appends it to the `log` (SQLite
or Redis). The `replica` applies only what it reads back from the log, and only then is the request answered.
`snapshots` saves the model, so that a start (`startup`) or an `undo` replays only the entries after a snapshot.
"""
