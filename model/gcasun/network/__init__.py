"""The GCA-SUN network. Tokens are (batch, rows, columns, channels) throughout."""
