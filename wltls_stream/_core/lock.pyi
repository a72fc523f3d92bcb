# This extension has only C functions, which lock.pxd declares.
