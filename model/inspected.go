package model

// Inspected is memory that the user looked into: searches, regions and image checks.
type Inspected struct{}
