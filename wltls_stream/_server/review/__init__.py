"""Review by people. A *question* is an example that waits for a label, and a *decision* is the label that it gets.

Both are entries of the log under the example's id, so all replicas have the same `queue`, and the log's check of ids
keeps two decisions from overwriting each other. `questions` makes questions of predictions, and `uploads` of a file's
rows. `page` serves the files in `static`, and `routes` answers their requests.
"""
