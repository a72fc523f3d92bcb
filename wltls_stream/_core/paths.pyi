# This extension has only C functions, which paths.pxd declares.
