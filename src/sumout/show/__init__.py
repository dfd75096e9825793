"""Pictures of networks, moral graphs and jointrees, as SVG and DOT."""
