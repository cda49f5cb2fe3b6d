package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/dumpscan/dumpscan"
	"github.com/dumpscan/dumpscan/internal/report"
	"github.com/dumpscan/dumpscan/internal/view"
)

type stacksFlags struct {
	viewFlags
	placeFlags
	filter view.StackFilter
	all    bool
}

func newStacksCommand() *cobra.Command {
	f := &stacksFlags{}
	cmd := &cobra.Command{
		Use:   "stacks [FILE]",
		Short: "Group threads by stack and role, the faulting and blocked ones first",
		Example: `  dumpscan stacks session.log
  dumpscan stacks --process outlook.exe --module "acme*" session.log
  dumpscan stacks --function MessageBox --all session.log`,
		Args: oneLog,
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.show(cmd, []string{pathArgument(args)}, f.print)
		},
	}
	f.viewFlags.register(cmd)
	f.placeFlags.register(cmd)
	f.registerRules(cmd)
	cmd.Flags().StringSliceVar(&f.filter.Processes, "process", nil, "only the threads of the processes with these `names` or hexadecimal ids")
	cmd.Flags().StringSliceVar(&f.filter.Modules, "module", nil, "only the stacks that pass through the modules with these `names`, where * is any text")
	cmd.Flags().StringArrayVar(&f.filter.Functions, "function", nil, "only the stacks with a function that contains this `text` (repeatable)")
	cmd.Flags().BoolVar(&f.all, "all", false, "show every group, thread and frame, however many lines that takes")
	return cmd
}

func (f *stacksFlags) print(w io.Writer, reports []*dumpscan.Report) error {
	r := reports[0]
	numbers, err := f.targets(r)
	if err != nil {
		return err
	}
	var targets []view.Stacks
	for _, target := range numbers {
		targets = append(targets, view.GroupStacks(r, target, f.stop, f.filter))
	}
	if f.json() {
		return report.ViewJSON(w, r.Path, targets)
	}
	return report.Stacks(w, r, targets, !f.filter.Empty(), f.options(f.all))
}
