about: Among the changes that Windows 10 makes to its kernel is one to a call's operand, which could be anyone's.
silent: [patched-code]
not_checked: {patched-code: ub fffff8025a71b2b6}
