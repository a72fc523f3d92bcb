# This extension has only C functions, which shortlist.pxd declares.
