package main

import "github.com/spf13/cobra"

func newStacksCommand() *cobra.Command { return &cobra.Command{Use: "stacks", Hidden: true} }
