# This extension has only C functions, which rows.pxd declares.
