// Load contexts that were told to unload, and cannot, since the host keeps an object of each.
#if CORECLR
using System.Runtime.Loader;

namespace Incidents;

sealed class Rule(int id) : Item(id, 1000);

// The plugin is a further copy of this assembly, with statics of its own.
sealed class Plugin
{
    static readonly List<Rule> Rules = [];

    public Plugin() => Rules.AddRange(Enumerable.Range(0, 250).Select(id => new Rule(id)));
}

sealed class PluginHost
{
    public List<object> Loaded = [];

    public void Reload()
    {
        var context = new AssemblyLoadContext($"plugin {Loaded.Count}", isCollectible: true);
        var assembly = context.LoadFromAssemblyPath(typeof(Plugin).Assembly.Location);
        Loaded.Add(assembly.CreateInstance(typeof(Plugin).FullName));
        context.Unload();
    }
}
#endif
