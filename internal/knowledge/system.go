package knowledge

import (
	"slices"
	"strings"
	"sync"

	"github.com/dumpscan/dumpscan/model"
)

// The names below are in the form of [model.ModuleKey].
const (
	kernelModules = `nt hal halmacpi halaacpi halacpi kd kdcom kdnet bootvid ci clfs cng pshed tm werkernel ksecdd ksecpkg msrpc securekernel
		win32k win32kbase win32kfull win32kns cdd dxgkrnl dxgmms1 dxgmms2 watchdog videoprt basicdisplay basicrender monitor
		ntfs refs refsv1 fastfat exfat cdfs udfs fltmgr fileinfo filecrypt luafv wof wcifs bindflt cldflt npfs msfs mup dfsc csc rdbss mrxsmb mrxsmb10 mrxsmb20
		mrxdav srv srv2 srvnet bowser sr wdfilter wdboot wdnisdrv mssecflt dedup storqosflt
		disk classpnp partmgr volmgr volmgrx volsnap volume fvevol rdyboost iorate mountmgr ftdisk dmio spaceport storport storahci stornvme scsiport atapi ataport
		pciide pciidex msahci mpio msdsm msiscsi cdrom usbstor uaspstor vhdmp ehstorclass crashdmp sdbus sdstor ecache
		ndis netio tcpip tcpip6 afd tdi tdx netbt netbios nsiproxy fwpkclnt wfplwfs pacer http ipsec ipnat ndiswan ndisuio nwifi vwififlt wdiwifi netadaptercx ndu mpsdrv
		acpi acpiex pci pdc intelppm amdppm processr intelpep cmbatt battc wmilib wdf01000 wdfldr wudfrd wudfpf verifierext swenum umbus
		usbport usbhub usbhub3 usbehci usbuhci usbohci usbxhci usbccgp usbd ucx01000 winusb usbaudio usbvideo usbser bthport bthusb bthenum
		hidclass hidparse hidusb kbdclass kbdhid mouclass mouhid i8042prt serial serenum condrv ahcache bam mmcss peauth null beep
		ks ksthunk portcls drmk hdaudbus hdaudio acx01000 termdd rdpdr rdpwd rdpdd vmbus vmbkmcl storvsc storvsp netvsc vmswitch vid winhv winhvr hvservice`

	userModules = `ntdll kernel32 kernelbase kernel_appcore user32 win32u gdi32 gdi32full gdiplus advapi32 sechost rpcrt4 rpcss rpcrtremote ole32 combase oleaut32 comsvcs clbcatq
		shell32 shlwapi shcore windows_storage comctl32 comdlg32 propsys thumbcache explorerframe twinui twinapi twinapi_appcore duser dui70 uxtheme dwmapi dwmcore
		imm32 msctf textinputframework textshaping usp10 lpk dwrite d2d1 dcomp coremessaging coreuicomponents wintypes uiautomationcore oleacc riched20 msftedit windowscodecs
		ws2_32 wsock32 mswsock winhttp wininet urlmon iertutil webio dnsapi iphlpapi nsi netapi32 netutils wkscli srvcli samlib wldap32 mpr httpapi fwpuclnt
		crypt32 cryptsp cryptbase cryptnet rsaenh bcrypt bcryptprimitives ncrypt wintrust msasn1 schannel sspicli secur32 kerberos msv1_0 lsasrv dpapi
		setupapi cfgmgr32 devobj version psapi userenv profapi powrprof wtsapi32 winsta winspool spoolss localspl winmm mmdevapi audioses avrt hid msi apphelp aclayers acgenral
		dxgi d3d9 d3d10 d3d11 d3d12 d3d12core dxcore opengl32 mfplat wbemcomn wbemprox fastprox wevtapi odbc32 oledb32 msado15 msxml3 msxml6 xmllite esent
		wow64 wow64cpu wow64win wow64base wow64con wowarmhw xtajit xtajit64 csrsrv basesrv winsrv winsrvext sxssrv shareduserdata
		wer faultrep dbghelp dbgcore verifier vrfcore vfbasics vfcuzz vfnet w3wp w3wphost w3tp w3dt iiscore isatq webengine webengine4 svchost
		msvcrt msvcp_win ucrtbase ucrtbased ucrtbase_enclave mscoree mscoreei mscorwks mscorsvr mscorjit clr clrjit coreclr hostfxr hostpolicy mscorlib netstandard
		windowsbase presentationcore presentationframework wpfgfx_v0400 libcoreclr libclrjit libhostfxr libhostpolicy libc libc_so libpthread libstdc__`
)

// systemPrefixes start the names of whole families of system modules.
var systemPrefixes = strings.Fields(`msvcr msvcp vcruntime concrt vcomp mfc ucrtbase_ api_ms_ ext_ms_ system_ windows_ microsoft_aspnetcore microsoft_extensions
	microsoft_csharp microsoft_visualbasic microsoft_win32 microsoft_data_sqlclient libsystem_ libc_ libpthread_ mcupdate_ dump_`)

var systemModules = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{"system": true}
	for name := range strings.FieldsSeq(kernelModules + " " + userModules) {
		names[name] = true
	}
	return names
})

// IsSystemModule reports whether the name is that of a part of Windows, of a C or
// C++ runtime, or of .NET. Such a module is seldom the one to blame.
func IsSystemModule(name string) bool {
	key := model.ModuleKey(name)
	return systemModules()[key] || hasAnyPrefix(key, systemPrefixes)
}

var frameworkPrefixes = strings.Fields(`system. microsoft.aspnetcore. microsoft.extensions. microsoft.win32. microsoft.csharp. microsoft.visualbasic. microsoft.fsharp.
	microsoft.data. microsoft.entityframeworkcore. ms.internal. ms.win32. internal. interop+ interop. ilstubclass. domainneutralilstubclass. domainboundilstubclass.
	dynamicclass. sninativemethodwrapper. .sni <module>.sni`)

// isFrameworkMethod judges a frame that has no module by its [FunctionKey]. That is
// a managed method or, with no dot in it, a routine of the NT4 kernel.
func isFrameworkMethod(key string) bool {
	return hasAnyPrefix(key, frameworkPrefixes) || key != "" && !strings.Contains(key, ".")
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
