# Reads [{source, template}] as JSON, and prints how Puppet reads each: an
# outline of its tree with the line of every node, or the line of its error.
require 'json'
require 'puppet'
Puppet.initialize_settings(['--strict=error'])
M = Puppet::Pops::Model

def detail(node)
  case node
  when M::VariableExpression then node.expr.value
  when M::QualifiedReference then node.cased_value
  when M::LiteralString, M::QualifiedName, M::LiteralInteger, M::LiteralBoolean then node.value
  when M::LiteralFloat then format('%.6e', node.value)
  when M::LiteralRegularExpression then node.value.source
  when M::AttributeOperation then node.attribute_name + node.operator
  when M::HostClassDefinition then "#{node.name}<#{node.parent_class}"
  when M::NamedDefinition, M::TypeAlias then node.name
  when M::Parameter then "#{'*' if node.captures_rest}#{node.name}"
  when M::CallMethodExpression then node.functor_expr.right_expr.value
  when M::ResourceExpression then node.form
  else node.respond_to?(:operator) ? node.operator : ''
  end
end

def children(node)
  case node
  when M::VariableExpression then []
  when M::NamedAccessExpression then [node.left_expr]
  when M::Parameter then [node.type_expr, node.value]
  when M::LambdaExpression, M::FunctionDefinition then [*node.parameters, node.return_type, node.body]
  when M::CallExpression then [node.functor_expr, *node.arguments, node.lambda]
  when M::NodeDefinition then [*node.host_matches, node.body]
  else node.enum_for(:_pcore_contents).to_a
  end.compact
end

SKIPPED = [M::BlockExpression, M::Nop, M::TextExpression, M::QueryExpression, M::NamedAccessExpression, M::EppExpression]

def outline(node, out)
  shown = SKIPPED.none? { |kind| node.is_a?(kind) }
  out << "(#{node.line} #{detail(node)} " if shown
  children(node).each { |child| outline(child, out) }
  out << ')' if shown
  out
end

def read(source, template)
  parser = template ? Puppet::Pops::Parser::EppParser.new : Puppet::Pops::Parser::Parser.new
  program = parser.parse_string(source, 'file').model
  first = Puppet::Pops::Parser::EvaluatingParser.new.validate(program).errors.first
  return { failed: true, line: first.line } if first

  roots = template ? children(program.body) : [program.body]
  { outline: roots.each_with_object(+'') { |root, out| outline(root, out) } }
rescue StandardError => e
  { failed: true, line: e.respond_to?(:line) ? e.line : nil }
end

answers = JSON.parse($stdin.read).map { |input| read(input['source'], input['template']) }
puts JSON.generate(puppet7: Puppet.version.start_with?('7'), answers: answers)
