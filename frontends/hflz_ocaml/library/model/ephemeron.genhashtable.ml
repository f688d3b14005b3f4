type equal = ETrue | EFalse | EDead
