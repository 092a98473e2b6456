# frozen_string_literal: true

# For a process without a mount namespace. It notes when a compile may have reached a path at which
# the disk lacks one of the snapshot's links, so that the answer is not used. It redirects nothing.
module Unseen
  # Every other method of these classes counts as reaching the paths that it is given.
  TEXTUAL = %i[absolute_path absolute_path? basename dirname expand_path extname fnmatch fnmatch? join path split].freeze
  COMMANDS = %i[` exec fork _fork popen spawn system].freeze
  # Puppet's own commands: Facter's, and config_version.
  HARMLESS = %r{/facter[/.]|/puppet/resource/type_collection\.rb\z}.freeze

  class << self
    def install(paths)
      return if paths.empty?

      @paths = paths
      [IO, File, FileTest, Dir].each { |owner| watch(owner.singleton_class, owner.singleton_methods(false) - TEXTUAL) }
      [File, File::Stat, Dir].each { |owner| watch(owner, %i[initialize]) }
      [Kernel, Kernel.singleton_class].each { |owner| watch(owner, %i[` exec fork load open require spawn system test]) }
      watch(Process.singleton_class, %i[exec fork spawn])
    end

    # Returns what the block's code did that may have gone wrong, or nil.
    def during
      @found = nil
      yield
      @found
    end

    def note(owner, name, arguments)
      return if @found

      first = arguments.first
      if COMMANDS.include?(name) || (first.is_a?(String) && first.start_with?('|'))
        @found = 'ran a command, which would not see the server\'s paths' if caller_locations.none? { |place| HARMLESS.match?(place.path) }
      else
        lists = [Dir, Dir.singleton_class].include?(owner) && !%i[exist? chdir].include?(name)
        missed = paths_in(arguments).find { |path| unseen?(path, lists) }
        @found = "would not see #{missed} as troupe does" if missed
      end
    end

    private

    def watch(owner, names)
      hidden = names.select { |name| owner.private_method_defined?(name) }
      owner.prepend(Module.new do
        names.each do |name|
          define_method(name) do |*arguments, &block|
            Unseen.note(owner, name, arguments)
            super(*arguments, &block)
          end
          ruby2_keywords(name)
        end
        private(*hidden) unless hidden.empty?
      end)
    end

    def paths_in(arguments)
      given = arguments.flat_map { |argument| argument.is_a?(Hash) ? [argument[:base]] : argument }
      texts = given.map { |argument| argument.is_a?(Pathname) ? argument.to_s : argument }.grep(String)
      texts.select { |text| text.valid_encoding? && !text.include?("\0") }.map { |text| File.absolute_path(text) }
    end

    def unseen?(path, lists)
      path = path.sub(%r{/[^/]*[*?\[\{].*}m, '') if lists
      @paths.any? do |link|
        "#{path}/".start_with?("#{link}/") || (link.start_with?("#{path.chomp('/')}/") && (lists || !EXISTS.call(path)))
      end
    end
  end

  EXISTS = File.method(:exist?)
end
