from untemplate.engine.values import column_notation, typed_key


def read(texts, type, locale=None, **setting):
    notation, _ = column_notation(texts, type, locale, **setting)
    return [typed_key(text, type, notation) for text in texts]
