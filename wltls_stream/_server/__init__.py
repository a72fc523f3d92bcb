"""The server. The log is the truth: a change is checked, appended, on the disk, applied, and only then answered."""
