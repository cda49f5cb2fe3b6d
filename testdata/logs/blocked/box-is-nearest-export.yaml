about: Without symbols, unrelated code of user32 is named after a MessageBox export far before it.
silent: [message-box]
