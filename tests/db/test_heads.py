from chronotale.db.heads import adopt_heads, adopted_heads, undo_heads


def test_undoing_steps_back_through_the_adopted_heads(store):
    assert adopted_heads(store) is None
    adopt_heads(store, b"first", {})
    adopt_heads(store, b"second", {})
    assert adopted_heads(store) == b"second"
    assert undo_heads(store)
    adopt_heads(store, b"third", {})
    assert undo_heads(store)
    assert adopted_heads(store) == b"first"
    assert undo_heads(store)
    assert adopted_heads(store) is None
    assert not undo_heads(store)
