# This extension has only C functions, which work.pxd declares.
