# This extension has only C functions, which bursts.pxd declares.
