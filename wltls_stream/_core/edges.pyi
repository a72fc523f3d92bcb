# This extension has only C functions, which edges.pxd declares.
