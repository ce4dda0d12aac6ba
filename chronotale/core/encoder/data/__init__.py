"""The encoder's inputs and targets.

Text, with its labels when training, goes in. Windows of token ids and a target for each word come out. Read
`windows.py` first.
"""
