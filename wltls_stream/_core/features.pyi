# This extension has only C functions, which features.pxd declares.
