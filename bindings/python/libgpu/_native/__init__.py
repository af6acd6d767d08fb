"""The C ABI made safe: its declarations as tables, and checked calls built from them."""
