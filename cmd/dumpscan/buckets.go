package main

import "github.com/spf13/cobra"

func newBucketsCommand() *cobra.Command { return &cobra.Command{Use: "buckets", Hidden: true} }
