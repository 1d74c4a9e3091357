"""Small projects with a pass, a failure, an error and a skip, for runners that need no package registry."""

JAVA = """package calc;
import org.junit.*;
public class CalcTest {
    @Test public void adds() { System.out.println("1 example, 0 failures"); }
    @Test public void subtracts() { Assert.assertEquals(1, 2); }
    @Test public void divides() { throw new IllegalStateException("no divisor"); }
    @Test @Ignore public void later() {}
}
"""
JAVA_PASSING = "package calc; public class GoodTest { @org.junit.Test public void works() {} }"
_POM = "<project><modelVersion>4.0.0</modelVersion>{}</project>"
_PARENT = "<groupId>x</groupId><artifactId>parent</artifactId><version>1</version>"
_PLUGINS = "".join(
    f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
    for name, version in (("resources", "3.3.0"), ("compiler", "3.10.1"), ("surefire", "2.22.3"))
)
_JAVA_FILES = {"api/src/test/java/calc/GoodTest.java": JAVA_PASSING, "core/src/test/java/calc/CalcTest.java": JAVA}
MAVEN = _JAVA_FILES | {
    "pom.xml": _POM.format(
        f"{_PARENT}<packaging>pom</packaging><modules><module>api</module><module>core</module></modules>"
        "<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>"
        f"</dependency></dependencies><build><plugins>{_PLUGINS}</plugins></build>"
    ),
    "api/pom.xml": _POM.format(f"<parent>{_PARENT}</parent><artifactId>api</artifactId>"),
    "core/pom.xml": _POM.format(f"<parent>{_PARENT}</parent><artifactId>core</artifactId>"),
}
GRADLE = _JAVA_FILES | {
    "settings.gradle": "include 'api', 'core', 'bare'",
    "bare/build.gradle": "",
    "build.gradle": """subprojects {
    apply plugin: 'java'
    dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
}""",
}

RSPEC = {
    "spec/calc_spec.rb": """RSpec.describe "Calc" do
  it("adds") { }
  context "with two numbers" do
    it("subtracts") { expect(1).to eq(2) }
  end
  it("divides") { 1 / 0 }
  xit("later") { }
end
"""
}
MINITEST = {
    "Rakefile": "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n",
    "test/calc_test.rb": """require "minitest/autorun"
class CalcTest < Minitest::Test
  def test_adds = assert(true)
  def test_subtracts = assert_equal(1, 2)
  def test_divides = 1 / 0
  def test_later = skip
end
""",
}
RAILS = {
    "bin/rails": """require "pathname"
APP_PATH = File.expand_path("../config/application", __dir__)
require "rails/commands"
""",
    "config/application.rb": "",
    "test/calc_test.rb": """require "active_support"
require "active_support/testing/autorun"
require "rails"
class CalcTest < ActiveSupport::TestCase
  test("adds up") { assert true }
  test("takes away") { assert_equal 1, 2 }
  test("divides") { 1 / 0 }
  test("later") { skip }
end
""",
}
PHPUNIT = {
    "tests/CalcTest.php": """<?php
namespace App;
class CalcTest extends \\PHPUnit\\Framework\\TestCase {
    public function testAdds() { $this->assertTrue(true); }
    public static function numbers() { return [[2]]; }
    /** @dataProvider numbers */
    public function testSubtracts($n) { $this->assertSame(1, $n); }
    public function testDivides() { intdiv(1, 0); }
    public function testLater() { $this->markTestSkipped(); }
    public function testUnfinished() { $this->markTestIncomplete(); }
}
"""
}
MIX = {
    "mix.exs": """defmodule Calc.MixProject do
  use Mix.Project
  def project, do: [app: :calc, version: "1.0.0"]
end
""",
    "test/test_helper.exs": "ExUnit.start()",
    "test/calc_test.exs": """defmodule CalcTest do
  use ExUnit.Case
  @tag :good
  test "adds", do: assert(true)
  test "takes away", do: assert(1 == 2)
  test "divides", do: raise("no divisor")
  @tag :skip
  test "later", do: :ok
end
""",
}

# xUnit, NUnit and MSTest come only from NuGet. The SDK itself holds the platform that runs them and prints their
# results, so this is a test framework of its own: each word of OUTCOMES is a test.
DOTNET = {
    "nuget.config": "<configuration><packageSources><clear/></packageSources></configuration>",
    "Calc.TestAdapter.csproj": """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework><IsTestProject>true</IsTestProject>
    <GenerateRuntimeConfigurationFiles>true</GenerateRuntimeConfigurationFiles>
    <ImplicitUsings>true</ImplicitUsings><UseSharedCompilation>false</UseSharedCompilation>
  </PropertyGroup>
  <ItemGroup>
    <Reference Include="$(MSBuildExtensionsPath)Microsoft.VisualStudio.TestPlatform.ObjectModel.dll"/>
    <Reference Include="$(MSBuildExtensionsPath)testhost.dll"/>
  </ItemGroup>
</Project>""",
    "CalcTests.cs": """using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
[ExtensionUri("executor://calc")]
public class Executor : ITestExecutor {
    public void Cancel() {}
    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) {}
    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle) {
        foreach (var word in Environment.GetEnvironmentVariable("OUTCOMES").Split(' ')) {
            if (word == "Crash") Environment.Exit(3);
            if (word == "None") return;
            var test = new TestCase($"Calc.Tests.{word}(n: 1.5)", new Uri("executor://calc"), sources.First());
            var result = new TestResult(test) { Outcome = Enum.Parse<TestOutcome>(word) };
            result.Duration = TimeSpan.FromMilliseconds(5);
            if (word == "Failed") {
                result.ErrorMessage = "Values differ\\nExpected: 1";
                result.ErrorStackTrace = "   at Calc.Tests.Failed() in /src/CalcTests.cs:line 7";
            }
            handle.RecordResult(result);
        }
    }
}
[FileExtension(".dll"), DefaultExecutorUri("executor://calc")]
public class Discoverer : ITestDiscoverer {
    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context,
        Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging.IMessageLogger logger, ITestCaseDiscoverySink sink) {}
}
""",
}
