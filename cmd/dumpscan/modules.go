package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/dumpscan/dumpscan"
	"github.com/dumpscan/dumpscan/internal/report"
	"github.com/dumpscan/dumpscan/internal/view"
)

func newModulesCommand() *cobra.Command {
	var flags viewFlags
	var filter view.ModuleFilter
	cmd := &cobra.Command{
		Use:   "modules [FILE]",
		Short: "List the modules of every process, with path, vendor and version",
		Example: `  dumpscan modules --third-party session.log
  dumpscan modules --name "acme*" session.log
  dumpscan modules --vendor contoso --format json session.log`,
		Args: oneLog,
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.show(cmd, []string{pathArgument(args)}, func(w io.Writer, reports []*dumpscan.Report) error {
				r := reports[0]
				modules := view.CollectModules(r.Log, filter)
				if flags.json() {
					return report.ViewJSON(w, r.Path, modules)
				}
				return report.Modules(w, r, modules, flags.options(len(filter.Names) > 0))
			})
		},
	}
	flags.register(cmd)
	cmd.Flags().StringSliceVar(&filter.Names, "name", nil, "only the modules with these `names`, where * is any text, and every process that loads them")
	cmd.Flags().StringArrayVar(&filter.Vendors, "vendor", nil, "only the modules whose vendor contains this `text` (repeatable)")
	cmd.Flags().StringSliceVar(&filter.Processes, "process", nil, "only the modules of the processes with these `names` or hexadecimal ids")
	cmd.Flags().BoolVar(&filter.ThirdParty, "third-party", false, "leave out the modules known to be Microsoft's or the system's")
	return cmd
}
