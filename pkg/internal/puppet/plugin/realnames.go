package plugin

import "strings"

// What Puppet has and we may lack. Any other name is known not to exist, so
// that using it fails, and asking about it says no, as in Puppet.
func init() {
	utilModule.Complete(strings.Fields(`ALNUM ALPHA AbsolutePathPosix AbsolutePathWindows Autoload CharacterEncoding ClassGen Puppetdb
		Colors CommandLine ConstantInflector DEFAULT_POSIX_MODE DEFAULT_WINDOWS_MODE ESCAPED ExecutionStub
		FileWatcher HEX InstanceLoader Ldap Limits Lockfile Log Metric MultiMatch NetworkDevice Pidlock
		Plist Profiler ProviderFeatures PsychSupport RESERVED RFC_3986_URI_REGEX RetryAction RubyGems RunMode SUIDManager
		SkipTags Storage TagSet Tagging UNRESERVED UNSAFE WatchedFile Watcher
		benchmark chuser clear_environment create_erb default_env display_mode exit_on_fail format_backtrace_array
		get_environment get_posix_field gid logmethods merge_environment normalize_symbolic_mode path_to_uri
		pretty_backtrace replace_file resolve_stackframe rfc2396_escape safe_posix_fork search_posix_field
		skip_external_facts symbolic_mode_to_int symbolizehash thinmark uid uri_encode uri_query_encode uri_to_path
		uri_unescape valid_symbolic_mode? withenv withumask`)...)
	providerClass.Complete(strings.Fields(`AixObject Command CommandDefiner Ldap NetworkDevice < <= > >= absolute_path? adderrorcontext
		alert benchmark between? build_exception_trace chuser clamp clear clear_deprecation_warnings clear_environment
		clear_warnings command confine_collection create_class_and_instance_method create_erb crit debug debug_once
		declared_feature? default? default_env default_match deprecation_warning deterministic_rand deterministic_rand_int
		devfail doc dochook doctable emerg err error_context exceptwrap execfail execpipe execute exit_on_fail fact_match
		feature? feature_match features format_backtrace format_exception get get_environment get_posix_field gid info
		instances log_and_raise log_exception markdown_definitionlist markdown_header merge_environment name nodoc nodoc?
		notice notice_once pad path_to_uri pretty_backtrace puppet_deprecation_warning replace_file resource resource=
		rfc2396_escape safe_posix_fork satisfies? scrub send_log set skip_external_facts some_default_match specificity
		suitable? supports_parameter? symbolizehash thinmark uid uri_encode uri_query_encode uri_to_path uri_unescape
		warn_once warning warnonce withenv withumask`)...)
	legacyModule.Complete(strings.Fields(`Environment Error arity environment_module functiondocs reset rvalue?`)...)
	scopeClass.Complete(strings.Fields(`adderrorcontext class_set defaults define_settings devfail effective_symtable
		ephemeral_from ephemeral_level error_context exceptwrap find_definition find_hostclass handle_not_found lookuptype
		merge_settings new_ephemeral new_match_scope newscope number? parent= pop_ephemerals push_ephemerals resource=
		set_facts set_match_data set_server_facts set_trusted source= variable_not_found with_parameter_scope
		@compiler @defaults @enclosing_scope @ephemeral @inherited_scope @parent @resource @source @symtable`)...)
}

// agentMethods are the public methods that Puppet's resources or their attributes have, beyond those of any Enumerable.
var agentMethods = strings.Fields(`< <= > >= [] []= add_property_parameter add_should_with_current adderrorcontext alert ancestors appliable_to_device?
	appliable_to_host? autobefore autonotify autorelation autorequire autosubscribe between? builddepends call_provider
	catalog catalog= change_to_s clamp clear_deprecation_warnings copy_metaparams crit currentpropvalues dearrayify debug
	default delete deleting? delimiter deprecation_warning depthfirst? devfail eachparameter eachproperty emerg err
	error_context event event_name exceptwrap exported exported= exported? fail file file= finish flush format
	format_backtrace format_exception get_deprecation_offender hash_to_key_value_s hashify_should idempotent? inclusive?
	info insync? insync_values? is_to_s isnamevar? isomorphic? line line= log log_and_raise log_deprecations_to_file
	log_exception managed? match_all? membership merge_into merge_tags_from metaparam? munge name name_var newattr noop
	noop= noop? notice original_parameters parameter parameters parameters_with_value parent parent= path pathbuilder
	pre_run_check prepare_is_for_comparison present? process_current_hash properties property property_matches?
	propertydefined? provider provider= puppet_deprecation_warning purging purging? raw_tagged? ref remove required?
	resource resource= retrieve retrieve_resource safe_insync? self_refresh? send_log sensitive sensitive= separator set
	set_default set_sensitive_parameters set_tags should should= should_to_s shouldorig suitable? sync tag tag_if_valid
	tagged? tags tags= title title= to_hash to_resource type uniqueness_key unmunge unsafe_munge unsafe_unmunge
	unsafe_validate valid_tag? validate validate_features_per_value validate_path validate_resource value value= version
	virtual virtual= virtual? warn_once warning`)
