# This extension has only C functions, which model.pxd declares.
