"""The public functions and result types: they check arguments, connect the layers and wrap results."""
