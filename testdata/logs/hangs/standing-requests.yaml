about: A pipe read and a control request have pended for hours, by design, and no IRP has a thread's event.
silent: [blocked-irp, event-owner]
