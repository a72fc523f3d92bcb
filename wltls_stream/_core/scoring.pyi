# This extension has only C functions, which scoring.pxd declares.
