int8 AUTO=2
int8 val
