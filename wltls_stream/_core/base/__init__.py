"""Memory, portable maths, time, and what differs between compilers."""
