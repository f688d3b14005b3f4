"""The engine `guess`, with the numeric domain and the mined conditions that other engines borrow."""
