# This extension has only C functions, which assignment.pxd declares.
