# This extension has only C functions, which sums.pxd declares.
