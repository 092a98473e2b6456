package syntax

// Walk calls visit for node and, unless that returns false, walks its children.
func Walk(node Node, visit func(Node) bool) {
	if visit(node) {
		EachChild(node, func(child Node) { Walk(child, visit) })
	}
}

// EachChild calls visit for each node directly inside node, in the order of the source.
func EachChild(node Node, visit func(Node)) {
	switch n := node.(type) {
	case *Interpolation:
		each(visit, n.Parts...)
	case *Heredoc:
		visit(n.Text)
	case *Array:
		each(visit, n.Elements...)
	case *Hash:
		each(visit, n.Entries...)
	case *Entry:
		each(visit, n.Key, n.Value)
	case *Paren:
		visit(n.X)
	case *Unary:
		visit(n.X)
	case *Binary:
		each(visit, n.Left, n.Right)
	case *Assign:
		each(visit, n.Target, n.Value)
	case *Relationship:
		each(visit, n.Left, n.Right)
	case *Access:
		visit(n.X)
		each(visit, n.Keys...)
	case *Call:
		visit(n.Func)
		each(visit, n.Args...)
		each(visit, n.Lambda)
	case *MethodCall:
		visit(n.Receiver)
		each(visit, n.Args...)
		each(visit, n.Lambda)
	case *Lambda:
		each(visit, n.Params...)
		each(visit, n.ReturnType)
		each(visit, n.Body...)
	case *Param:
		each(visit, n.Type, n.Default)
	case *Block:
		each(visit, n.Body...)
	case *If:
		visit(n.Test)
		each(visit, n.Then...)
		each(visit, n.Else...)
	case *Case:
		visit(n.Test)
		each(visit, n.Options...)
	case *CaseOption:
		each(visit, n.Values...)
		each(visit, n.Body...)
	case *Selector:
		visit(n.Test)
		each(visit, n.Options...)
	case *Resource:
		visit(n.Type)
		each(visit, n.Bodies...)
	case *ResourceBody:
		visit(n.Title)
		each(visit, n.Attributes...)
	case *Attribute:
		visit(n.Value)
	case *ResourceDefaults:
		visit(n.Type)
		each(visit, n.Attributes...)
	case *ResourceOverride:
		visit(n.Resources)
		each(visit, n.Attributes...)
	case *Collect:
		each(visit, n.Type, n.Query)
		each(visit, n.Attributes...)
	case *Class:
		each(visit, n.Params...)
		each(visit, n.Body...)
	case *Define:
		each(visit, n.Params...)
		each(visit, n.Body...)
	case *NodeDef:
		each(visit, n.Hosts...)
		each(visit, n.Parent)
		each(visit, n.Body...)
	case *Function:
		each(visit, n.Params...)
		each(visit, n.ReturnType)
		each(visit, n.Body...)
	case *TypeAlias:
		visit(n.Type)
	case *TypeMapping:
		visit(n.Type)
		visit(n.Mapping)
	case *TypeDefinition:
		each(visit, n.Body...)
	case *RenderExpr:
		visit(n.X)
	}
}

// each visits those of nodes that are not nil.
func each[N interface {
	Node
	comparable
}](visit func(Node), nodes ...N) {
	var absent N
	for _, node := range nodes {
		if node != absent {
			visit(node)
		}
	}
}
