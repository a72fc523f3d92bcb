"""What every part builds on: memory, keys, the hash table, portable maths, and the table of classes."""
