about: Windows 10 rewrites imports and page-table addresses as it loads. A bare total cannot be told from that.
silent: [patched-code]
not_checked: {patched-code: "!chkimg -d ndis"}
