"""convener ui"""
