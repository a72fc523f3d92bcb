# This extension has only C functions, which learning.pxd declares.
