# This extension has only C functions, which example.pxd declares.
