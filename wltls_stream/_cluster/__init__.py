"""The parts of `wltls_stream.distributed`. Only that module builds Dask graphs."""
