package main

import "github.com/spf13/cobra"

func newModulesCommand() *cobra.Command { return &cobra.Command{Use: "modules", Hidden: true} }
