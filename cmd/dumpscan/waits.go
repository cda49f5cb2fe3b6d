package main

import "github.com/spf13/cobra"

func newWaitsCommand() *cobra.Command { return &cobra.Command{Use: "waits", Hidden: true} }
