# This extension has only C functions, which trellis.pxd declares.
