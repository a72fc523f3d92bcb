# This extension has only C functions, which upkeep.pxd declares.
