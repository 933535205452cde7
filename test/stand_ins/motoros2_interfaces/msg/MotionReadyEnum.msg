uint16 READY=1
uint16 value
